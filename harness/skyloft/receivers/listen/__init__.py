"""`skyloft listen`: from a receiver's UDP broadcasts, by way of the disk, to an archive."""
