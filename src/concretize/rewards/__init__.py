"""What training pays for."""
