"""Power, heat and traffic by host, rack and site, summed up by the day so that pages never read samples."""
