"""Writing figures as PDF, SVG and PNG files."""
