// Correctly rounded arithmetic, conversions, and the modes and limits of single instructions.

#pragma clang fp contract(off)

#define ARITHMETIC(T)                                                            \
  MAP(add_##T, T, T, a + b)                                                      \
  MAP(subtract_##T, T, T, __builtin_elementwise_abs(a) - b)                      \
  MAP(multiply_##T, T, T, -a * b)                                                \
  MAP(fma_##T, T, T, __builtin_elementwise_fma(a, b, c))                         \
  MAP(divide_##T, T, T, a / b)                                                   \
  MAP(sqrt_##T, T, T, __builtin_elementwise_sqrt(a))                             \
  MAP(floor_##T, T, T, __builtin_elementwise_floor(a))                           \
  MAP(ceil_##T, T, T, __builtin_elementwise_ceil(a))                             \
  MAP(trunc_##T, T, T, __builtin_elementwise_trunc(a))                           \
  MAP(rint_##T, T, T, __builtin_elementwise_rint(a))                             \
  MAP(clamp_##T, T, T, __builtin_elementwise_min(__builtin_elementwise_max(a, b), c) + (T)0) \
  MAP(compare_##T, T, u32, (a < b) | (a <= c) << 1 | (b == c) << 2 | !(a > c) << 3 | (a != b) << 4) \
  MAP(classify_##T, T, u32, __builtin_fpclassify(0, 1, 2, 3, 4, a))

ARITHMETIC(f16)
ARITHMETIC(f32)
ARITHMETIC(f64)

#define CONVERT(From, To) MAP(From##_to_##To, From, To, (To)a)
// C++ leaves the conversion undefined outside the integer's range.
#define TRUNCATE(From, To, low, high) MAP(From##_to_##To, From, To, a >= low && a < high ? (To)a : 0)
#define CONVERSIONS(F)                                               \
  CONVERT(i32, F) CONVERT(u32, F) CONVERT(i64, F) CONVERT(u64, F) CONVERT(u8, F) \
  TRUNCATE(F, i32, -0x1p31, 0x1p31) TRUNCATE(F, u32, 0, 0x1p32)      \
  TRUNCATE(F, i64, -0x1p63, 0x1p63) TRUNCATE(F, u64, 0, 0x1p64)      \
  CONVERT(F, f16) CONVERT(f16, F)

CONVERSIONS(f32)
CONVERSIONS(f64)
CONVERT(f32, f64)
CONVERT(f64, f32)
CONVERT(i16, f16)

// Machine code in which %0 is the result and %1 to %3 are the row.
#define ASM(name, In, Out, text) \
  MAP(name, In, Out, ({ Out result; asm volatile(text : "=&v"(result) : "v"(a), "v"(b), "v"(c)); result; }))

ASM(saturate_to_i32, f32, i32, "v_cvt_i32_f32 %0, %1")
ASM(saturate_to_u32, f64, u32, "v_cvt_u32_f64 %0, %1")

// The low two bits of a mode are for f32, and the next two for f16 and f64.
#if __AMDGCN_WAVEFRONT_SIZE__ == 32
#define SET(field, first, mode) "s_" #field "_mode " #mode "\n"
#else
#define SET(field, first, mode) "s_setreg_imm32_b32 hwreg(HW_REG_MODE, " #first ", 4), " #mode "\n s_nop 0\n"
#endif

#define ROUNDED(name, In, Out, mode, text) ASM(name, In, Out, SET(round, 0, mode) text "\n" SET(round, 0, 0))
#define ROUNDED_ARITHMETIC(T, direction, mode)                            \
  ROUNDED(add_##T##_##direction, T, T, mode, "v_add_" #T " %0, %1, %2")   \
  ROUNDED(multiply_##T##_##direction, T, T, mode, "v_mul_" #T " %0, %1, %2") \
  ROUNDED(fma_##T##_##direction, T, T, mode, "v_fma_" #T " %0, %1, %2, %3")
#define ROUNDING(direction, single, others)                               \
  ROUNDED_ARITHMETIC(f16, direction, others)                              \
  ROUNDED_ARITHMETIC(f32, direction, single)                              \
  ROUNDED_ARITHMETIC(f64, direction, others)                              \
  ROUNDED(narrow_##direction, f64, f32, single | others, "v_cvt_f32_f64 %0, %1")

ROUNDING(up, 1, 4)
ROUNDING(down, 2, 8)
ROUNDING(zero, 3, 12)

ASM(add_by_register, f32, f32,
    "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1\n s_nop 0\n v_add_f32 %0, %1, %2\n"
    "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0")

#define DENORMALS(T, name, mode) \
  ASM(keep_##name##_##T, T, T, SET(denorm, 4, mode) "v_mul_" #T " %0, %1, %2\n" SET(denorm, 4, 15))

DENORMALS(f32, none, 12) DENORMALS(f32, inputs, 13) DENORMALS(f32, results, 14)
DENORMALS(f64, none, 3) DENORMALS(f64, inputs, 7) DENORMALS(f64, results, 11)

MAP(approximate_rcp, f32, f32, __builtin_amdgcn_rcpf(a))
MAP(approximate_rsq, f32, f32, __builtin_amdgcn_rsqf(a))
MAP(approximate_sqrt, f32, f32, __builtin_amdgcn_sqrtf(a))
MAP(approximate_exp2, f32, f32, __builtin_amdgcn_exp2f(a))
MAP(approximate_log2, f32, f32, __builtin_amdgcn_logf(a))
MAP(approximate_rcp_f64, f64, f64, __builtin_amdgcn_rcp(a))
MAP(approximate_rsq_f64, f64, f64, __builtin_amdgcn_rsq(a))
