"""Tests the plugin on random programs, against derivatives that dual numbers give."""
