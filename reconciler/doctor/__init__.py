"""`wowbits doctor`: what a project needs from the machine that it runs on. It prints no value."""
