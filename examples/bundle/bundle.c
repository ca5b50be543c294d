/* Runs a kernel from a bundle on every device. It links only the runtime:
 *
 *   sarek-translate --sarek-to-bundle saxpy.mlir -o saxpy.sarek
 *   cc bundle.c -lsarek-runtime -o sarek-bundle-example
 *   ./sarek-bundle-example saxpy.sarek
 */

#include "sarek-runtime/Bundle.h"
#include "sarek-runtime/Vector.h"

#include <stdio.h>
#include <stdlib.h>

enum { kCount = 100000, kBlock = 128 };

static void check(SarekError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", sarekErrorMessage(error));
  exit(1);
}

/* Returns the number of wrong results. */
static int run(SarekBundleKernel *saxpy, SarekDevice *device) {
  static float x[kCount], y[kCount];
  const float a = 0.5F;
  for (int i = 0; i < kCount; ++i) {
    x[i] = (float)i;
    y[i] = 3;
  }

  /* A vector brings its data to whichever device needs it. */
  const SarekType *f32 = NULL;
  SarekVector *xs = NULL, *ys = NULL;
  check(sarekTypeParse("f32", &f32));
  check(sarekVectorWrap(f32, x, kCount, NULL, NULL, &xs));
  check(sarekVectorWrap(f32, y, kCount, NULL, NULL, &ys));

  SarekLaunchSize size = {{(kCount + kBlock - 1) / kBlock, 1, 1},
                          {kBlock, 1, 1}};
  SarekArgument arguments[] = {sarekVectorArgument(ys),
                               sarekVectorArgument(xs),
                               {.type = f32, .value = &a}};
  check(sarekBundleLaunch(saxpy, device, &size, arguments, 3));
  check(sarekDeviceSynchronize(device));
  check(sarekVectorGather(ys));

  int wrong = 0;
  for (int i = 0; i < kCount; ++i)
    wrong += y[i] != a * x[i] + 3;
  sarekVectorFree(xs);
  sarekVectorFree(ys);
  return wrong;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s saxpy.sarek\n", argv[0]);
    return 1;
  }
  SarekBundle *bundle = NULL;
  SarekBundleKernel *saxpy = NULL;
  check(sarekBundleOpen(argv[1], &bundle));
  check(sarekBundleFindKernel(bundle, "saxpy", &saxpy));

  int status = 0;
  for (size_t i = 0; i < sarekDeviceCount(); ++i) {
    SarekDevice *device = sarekDeviceAt(i);
    int wrong = run(saxpy, device);
    printf("%-10s %d results, %d wrong\n", sarekDeviceInfo(device)->id, kCount,
           wrong);
    status |= wrong != 0;
  }
  sarekBundleFree(bundle);
  return status;
}
