"""The answers that the overview, a team's page and the board summary share."""
