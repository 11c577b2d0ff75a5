"""One page for each person: their role, sites, sign-in and connections, and ending their access."""
