"""Getting bytes from a server: requests that persist, downloads that resume, raster windows."""
