"""Working out which corpora a folder, an archive or a file holds. Every file is used, or left out for a reason."""
