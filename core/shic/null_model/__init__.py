"""The neutral background of a real genome: its fit and its diagnostics."""
