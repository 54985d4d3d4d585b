"""What every layer uses: errors, limits, jobs, caches and the wording of numbers."""
