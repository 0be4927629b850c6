"""What `wowbits setup` writes."""
