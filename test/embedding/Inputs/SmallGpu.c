/* Preloaded, it makes an OpenCL driver for the CPU a GPU without f64. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size,
                       void *value, size_t *written) {
  __typeof__(&clGetDeviceInfo) real =
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
  cl_int status = real(device, what, size, value, written);
  if (what == CL_DEVICE_TYPE && value)
    *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  for (char *at;
       what == CL_DEVICE_EXTENSIONS && value && (at = strstr(value, "fp64"));)
    *at = '_';
  return status;
}
