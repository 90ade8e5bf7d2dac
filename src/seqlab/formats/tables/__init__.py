"""Notes as the rows of a table: CSV, TSV and Parquet through pyarrow, and JSON Lines through the core."""
