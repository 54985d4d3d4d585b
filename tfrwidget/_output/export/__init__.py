"""A dataset in the formats of other tools: Parquet and COCO JSON."""
