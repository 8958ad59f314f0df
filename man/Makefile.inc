# Each page is listed beside the code that it describes.
