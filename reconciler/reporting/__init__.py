"""What may be shown. Secrets are masked here, so no format in `render` ever sees one."""
