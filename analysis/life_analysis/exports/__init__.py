"""Writes cells and maps for other programs: RLE, ParaView's formats, pictures and movies."""
