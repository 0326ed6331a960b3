"""From runs to results.csv, and from any such table to statistics, tables and report.html."""
