/* Renders the Mandelbrot set on the best device, through the engine's C API.
 * In this folder of a package, build it with
 *   cc *.c -I../../../../include -L../../../../lib -lsarek -lsarek-runtime \
 *      -lz -lm */

#include "image.h"
#include "sarek-c/Engine.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's text is part of the program, which therefore runs anywhere. */
__asm__(".pushsection .rodata\n"
        "kernelText: .incbin \"mandelbrot.mlir\"\n"
        ".byte 0\n"
        ".popsection");
extern const char kernelText[] __attribute__((visibility("hidden")));

enum { kWidth = 1920, kHeight = 1440, kPixels = kWidth * kHeight };
/* The block that the kernel fixes. */
enum { kBlockX = 32, kBlockY = 8 };

static void check(SarekError *error) {
  if (!error)
    return;
  fprintf(stderr, "sarek-mandelbrot: error: %s\n", sarekErrorMessage(error));
  exit(EXIT_FAILURE);
}

/* Runs the kernel into `image`, and returns the milliseconds that it took. */
static double launch(SarekKernel *kernel, SarekDevice *device,
                     SarekBuffer *image) {
  const SarekType *f32, *i32;
  check(sarekTypeParse("f32", &f32));
  check(sarekTypeParse("i32", &i32));
  const int64_t shape[] = {kHeight, kWidth};
  const float pixel = 3.4F / kWidth, left = -2.4F, top = -pixel * kHeight / 2;
  const int32_t limit = 1000;
  const SarekArgument arguments[] = {
      {.type = f32, .buffer = image, .rank = 2, .shape = shape},
      {.type = f32, .value = &left},
      {.type = f32, .value = &top},
      {.type = f32, .value = &pixel},
      {.type = i32, .value = &limit}};
  const size_t count = sizeof arguments / sizeof arguments[0];
  const SarekLaunchSize size = {.grid = {(kWidth + kBlockX - 1) / kBlockX,
                                         (kHeight + kBlockY - 1) / kBlockY, 1}};

  SarekEvent *start, *end;
  check(sarekEventCreate(device, &start));
  check(sarekEventCreate(device, &end));
  /* Compiling first keeps the compiler out of the time. */
  check(sarekKernelPrepare(kernel, device, &size, arguments, count));
  check(sarekEventRecord(start));
  check(sarekKernelLaunch(kernel, device, &size, arguments, count));
  check(sarekEventRecord(end));
  check(sarekDeviceSynchronize(device));
  double milliseconds = 0;
  check(sarekEventElapsed(start, end, &milliseconds));
  sarekEventFree(start);
  sarekEventFree(end);
  return milliseconds;
}

static double render(SarekDevice *device, float steps[kPixels]) {
  const SarekSource source = {"mandelbrot.mlir", kernelText,
                              strlen(kernelText)};
  SarekModule *module;
  SarekKernel *kernel;
  SarekBuffer *image;
  check(sarekModuleLoad(&source, 1, NULL, &module));
  check(sarekModuleFindKernel(module, "mandelbrot", &kernel));
  check(sarekBufferCreate(device, kPixels * sizeof(float), &image));
  double milliseconds = launch(kernel, device, image);
  check(sarekBufferRead(image, 0, steps, kPixels * sizeof(float)));
  sarekBufferFree(image);
  sarekModuleFree(module);
  return milliseconds;
}

/* The set is black. Around it, night blue passes through white to gold, and
 * round again. */
static void paint(float steps, uint8_t rgb[3]) {
  static const float kStops[][3] = {{4, 8, 48},      {24, 88, 190},
                                    {232, 248, 255}, {255, 176, 24},
                                    {120, 28, 40},   {4, 8, 48}};
  const size_t spans = sizeof kStops / sizeof kStops[0] - 1;
  if (steps < 0) {
    memset(rgb, 0, 3);
    return;
  }
  float position = 0.45F * fmaxf(sqrtf(steps) - 2, 0);
  size_t stop = (size_t)position % spans;
  float blend = position - floorf(position);
  for (size_t i = 0; i < 3; ++i)
    rgb[i] = (uint8_t)(kStops[stop][i] +
                       blend * (kStops[stop + 1][i] - kStops[stop][i]));
}

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[1] : "mandelbrot.png";
  if (argc > 2 || path[0] == '-') {
    bool asked = strcmp(path, "--help") == 0;
    fputs("usage: sarek-mandelbrot [FILE.png]\n"
          "Renders on the device that SAREK_DEVICE names, else the best one.\n",
          asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_FAILURE;
  }

  static float steps[kPixels];
  static uint8_t colours[kPixels * 3];
  SarekDevice *device;
  check(sarekDeviceFind(NULL, &device));
  double milliseconds = render(device, steps);
  for (size_t i = 0; i < kPixels; ++i)
    paint(steps[i], &colours[i * 3]);
  if (!writePng(path, colours, kWidth, kHeight)) {
    fprintf(stderr, "sarek-mandelbrot: error: cannot write '%s': %s\n", path,
            strerror(errno));
    return EXIT_FAILURE;
  }

  const SarekDeviceInfo *info = sarekDeviceInfo(device);
  printf("device: %s (%s)\nkernel: %.2f ms for %d x %d pixels\nimage:  %s\n",
         info->id, info->name, milliseconds, kWidth, kHeight, path);
  return EXIT_SUCCESS;
}
