// Eight kernels of other shapes than the yardstick's, which show whether a gain
// is general. This text follows that of peers.h, and uses its macros.

#ifdef __CUDACC__
#define GZ ((int)blockIdx.z)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GZ ((int)get_global_id(2))
#endif

KERNEL heat3d(GLOBAL float *out, GLOBAL const float *in, int n) {
  int x = GX, y = GY, z = GZ;
  if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1)
    return;
  int plane = n * n, i = (z * n + y) * n + x;
  float around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - plane] +
                 in[i + plane];
  out[i] = 0.125f * (around + in[i] + in[i]);
}

// The cheapest way down each strip of 256 columns, by dynamic programming.
KERNEL pathfinder(GLOBAL int *out, GLOBAL const int *cost, int cols, int rows) {
  SHARED int above[256];
  int best = 0;
  for (int row = 0; row < rows; row++) {
    above[TX] = best;
    BARRIER();
    int left = above[max(TX - 1, 0)], right = above[min(TX + 1, DIM_X - 1)];
    best = min(best, min(left, right)) + cost[row * cols + GX];
    BARRIER();
  }
  out[GX] = best;
}

// The squared distance of each point to its nearest centre.
KERNEL kmeans(GLOBAL float *out, GLOBAL const float *points,
              GLOBAL const float *centres, int n, int dims, int k) {
  int i = GX;
  if (i >= n)
    return;
  float best = INFINITY;
  for (int c = 0; c < k; c++) {
    float sum = 0.0f;
    for (int d = 0; d < dims; d++) {
      float delta = points[d * n + i] - centres[c * dims + d];
      sum += delta * delta;
    }
    best = fmin(best, sum);
  }
  out[i] = best;
}

// MurmurHash3 of keys of several words.
KERNEL murmur(GLOBAL int *out, GLOBAL const int *keys, int n, int words) {
  int i = GX;
  if (i >= n)
    return;
  unsigned h = 0;
  for (int j = 0; j < words; j++) {
    unsigned k = (unsigned)keys[i * words + j] * 0xcc9e2d51u;
    h ^= (k << 15 | k >> 17) * 0x1b873593u;
    h = (h << 13 | h >> 19) * 5u + 0xe6546b64u;
  }
  h ^= 4u * (unsigned)words;
  h = (h ^ h >> 16) * 0x85ebca6bu;
  h = (h ^ h >> 13) * 0xc2b2ae35u;
  out[i] = (int)(h ^ h >> 16);
}

// A sparse matrix, with as many entries in each row, times a dense one.
KERNEL spmm(GLOBAL float *y, GLOBAL const int *cols, GLOBAL const float *vals,
            GLOBAL const float *x, int rows, int entries, int width) {
  int col = GX, row = GY;
  if (col >= width || row >= rows)
    return;
  float sum = 0.0f;
  for (int j = row * entries; j < (row + 1) * entries; j++)
    sum += vals[j] * x[cols[j] * width + col];
  y[row * width + col] = sum;
}

KERNEL horner(GLOBAL double *out, GLOBAL const double *in,
              GLOBAL const double *terms, int n, int count) {
  int i = GX;
  if (i >= n)
    return;
  double x = in[i], sum = 0.0;
  for (int j = 0; j < count; j++)
    sum = sum * x + terms[j];
  out[i] = sum;
}

// Doubles an image of w x w pixels, by the mean of the nearest ones.
KERNEL upscale(GLOBAL float *out, GLOBAL const float *in, int w) {
  int x = GX, y = GY;
  if (x >= 2 * w || y >= 2 * w)
    return;
  int left = x / 2, right = min((x + 1) / 2, w - 1);
  int top = y / 2 * w, bottom = min((y + 1) / 2, w - 1) * w;
  out[y * 2 * w + x] = 0.25f * (in[top + left] + in[top + right] +
                                in[bottom + left] + in[bottom + right]);
}

// For each key, the first place in a sorted table that holds no less.
KERNEL search(GLOBAL int *out, GLOBAL const int *keys, GLOBAL const int *table,
              int n, int size) {
  int i = GX;
  if (i >= n)
    return;
  int key = keys[i], low = 0, high = size;
  while (low < high) {
    int middle = (low + high) / 2;
    if (table[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  out[i] = low;
}
