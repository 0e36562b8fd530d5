"""From the text of logs, mails and debuggers to facts."""
