"""All use of git. Nothing else imports GitPython."""
