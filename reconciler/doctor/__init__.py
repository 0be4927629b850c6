"""`wowbits doctor`: what a project needs from the machine that it runs on. No value is read out."""
