"""Opens NVRTC and cuBLAS by their paths, as Python's packages do, and then starts itself again."""

import ctypes
import os
import subprocess
import sys

nvrtc = ctypes.CDLL(os.path.abspath("nvrtc64_120_0.dll"))
program, size = ctypes.c_void_p(), ctypes.c_size_t()
source = b'extern "C" __global__ void nothing() {}'
assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"a.cu", 0, None, None) == 0
assert nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=sm_86")) == 0
assert nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size)) == 0
cubin = ctypes.create_string_buffer(size.value)
assert nvrtc.nvrtcGetCUBIN(program, cubin) == 0

handle = ctypes.c_void_p()
assert ctypes.CDLL(os.path.abspath("cublas64_12.dll")).cublasCreate_v2(ctypes.byref(handle)) == 0
assert ctypes.CDLL("nvcuda").cuModuleLoadData(ctypes.byref(handle), cubin) == 0

if sys.argv[1:] == ["child"]:
    print("passed")
else:
    environment = {name: value for name, value in os.environ.items() if name != "PATH"}
    subprocess.run([sys.executable, __file__, "child"], env=environment, check=True)
