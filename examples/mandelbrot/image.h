/* Saves a picture. */

#ifndef SAREK_EXAMPLES_MANDELBROT_IMAGE_H
#define SAREK_EXAMPLES_MANDELBROT_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

/* `rgb` holds three bytes for each pixel, row by row. On failure, `errno` says
 * why. */
bool writePng(const char *path, const uint8_t *rgb, uint32_t width,
              uint32_t height);

#endif /* SAREK_EXAMPLES_MANDELBROT_IMAGE_H */
