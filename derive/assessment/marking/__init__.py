"""From submitted files to marks, feedback, the class report and uploads."""
