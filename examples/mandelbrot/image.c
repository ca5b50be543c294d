/* The least that makes a PNG file: a header, one chunk of pixels, and an end.
 */

#include "image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static void storeBigEndian(uint8_t bytes[4], uint32_t value) {
  for (int i = 0; i < 4; ++i)
    bytes[i] = (uint8_t)(value >> (24 - 8 * i));
}

static void writeChunk(FILE *file, const char kind[4], const uint8_t *data,
                       uint32_t size) {
  uint8_t length[4], sum[4];
  storeBigEndian(length, size);
  storeBigEndian(sum, crc32(crc32(0, (const uint8_t *)kind, 4), data, size));
  fwrite(length, 1, 4, file);
  fwrite(kind, 1, 4, file);
  fwrite(data, 1, size, file);
  fwrite(sum, 1, 4, file);
}

/* The caller frees the result, which is NULL if memory ran out. */
static uint8_t *compressRows(const uint8_t *rgb, size_t width, size_t height,
                             uLongf *size) {
  /* Each row starts with a zero, which says that it is not filtered. */
  size_t rowBytes = 1 + 3 * width;
  *size = compressBound(rowBytes * height);
  uint8_t *rows = calloc(height, rowBytes);
  uint8_t *packed = rows ? malloc(*size) : NULL;
  for (size_t y = 0; packed && y < height; ++y)
    memcpy(&rows[y * rowBytes + 1], &rgb[y * 3 * width], 3 * width);
  if (packed && compress(packed, size, rows, rowBytes * height) != Z_OK) {
    free(packed);
    packed = NULL;
  }
  free(rows);
  return packed;
}

bool writePng(const char *path, const uint8_t *rgb, uint32_t width,
              uint32_t height) {
  enum { kBitDepth = 8, kTrueColour = 2 };
  uint8_t header[13] = {[8] = kBitDepth, [9] = kTrueColour};
  storeBigEndian(&header[0], width);
  storeBigEndian(&header[4], height);

  uLongf size = 0;
  uint8_t *pixels = compressRows(rgb, width, height, &size);
  FILE *file = pixels ? fopen(path, "wb") : NULL;
  bool written = false;
  if (file) {
    fputs("\x89PNG\r\n\x1A\n", file);
    writeChunk(file, "IHDR", header, sizeof header);
    writeChunk(file, "IDAT", pixels, size);
    writeChunk(file, "IEND", (const uint8_t *)"", 0);
    written = !ferror(file);
    written &= fclose(file) == 0;
  }
  free(pixels);
  return written;
}
