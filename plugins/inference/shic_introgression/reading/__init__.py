"""From the options and files to the regions to analyse."""
