"""Carries out a call, whatever transport it came by: reads, confirmed writes and slow tasks."""
