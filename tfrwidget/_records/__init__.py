"""Files to payloads: formats, codecs, the offset index, damage and record numbering."""
