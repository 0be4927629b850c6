"""From files to the desired state. Project code is read, and never imported or run."""
