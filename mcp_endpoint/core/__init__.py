"""What every other package needs: settings, the call in progress, errors, and results as text."""
