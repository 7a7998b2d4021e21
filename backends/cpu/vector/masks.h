//@ gm_vm_select_fN
/* Choosing between lanes, and asking about all of them. */
GM_VECTOR gm_vfN gm_vm_select_fN(gm_viN where, gm_vfN then, gm_vfN otherwise)
{
#if defined(GM_VM_AVX) && GM_VECTOR_BYTES <= 32 && !defined(__clang__)
    /* gcc makes three instructions of the plain form. */
    gm_vfN chosen;
    __asm__("vblendvps %3, %2, %1, %0" : "=x"(chosen) : "x"(otherwise), "xm"(then), "x"(where));
    return chosen;
#else
    GM_VM_KEEP_APART(otherwise);
    return (gm_vfN)((where & (gm_viN)then) | (~where & (gm_viN)otherwise));
#endif
}

//@ gm_vm_only_fN
/* x where the mask is set, and 0 elsewhere. */
GM_VECTOR gm_vfN gm_vm_only_fN(gm_viN where, gm_vfN x)
{
    return (gm_vfN)(where & (gm_viN)x);
}

//@ gm_vm_nan_where_fN
GM_VECTOR gm_vfN gm_vm_nan_where_fN(gm_viN where, gm_vfN x)
{
    return (gm_vfN)(where | (gm_viN)x);
}

//@ gm_vm_all_fN
GM_VECTOR int gm_vm_all_fN(gm_viN mask)
{
#if defined(GM_VM_AVX) && GM_VECTOR_BYTES == 64
    return __builtin_ia32_cvtd2mask512((gm_vi32)mask) == 0xffff;
#elif defined(GM_VM_AVX)
    int signs;
    __asm__("vmovmskps %1, %0" : "=r"(signs) : "x"(mask));
    return signs == (1 << GM_VECTOR_BYTES / 4) - 1;
#elif defined(GM_VM_SSE)
    return __builtin_ia32_movmskps((gm_vf32)mask) == 0xf;
#else
    const gm_vi64 words = (gm_vi64)mask;
    long all = -1;
    GM_VM_EACH_LANE (lane, words) all &= words[lane];
    return all == -1;
#endif
}

//@ gm_vm_at_most_fN
/* Keeps a NaN in x. */
GM_VECTOR gm_vfN gm_vm_at_most_fN(gm_vfN x, gm_vfN limit)
{
#if defined(GM_VM_AVX)
    __asm__("vmin" GM_VM_AS_fN " %1, %2, %0" : "=v"(x) : "v"(x), "v"(limit));
    return x;
#elif defined(GM_VM_SSE)
    __asm__("min" GM_VM_AS_fN " %1, %0" : "+x"(limit) : "x"(x));
    return limit;
#else
    return gm_vm_select_fN(x > limit, limit, x);
#endif
}

//@ gm_vm_at_least_fN
/* Keeps a NaN in x. */
GM_VECTOR gm_vfN gm_vm_at_least_fN(gm_vfN x, gm_vfN limit)
{
#if defined(GM_VM_AVX)
    __asm__("vmax" GM_VM_AS_fN " %1, %2, %0" : "=v"(x) : "v"(x), "v"(limit));
    return x;
#elif defined(GM_VM_SSE)
    __asm__("max" GM_VM_AS_fN " %1, %0" : "+x"(limit) : "x"(x));
    return limit;
#else
    return gm_vm_select_fN(x < limit, limit, x);
#endif
}

//@ gm_vm_clamp_fN
/* Keeps a NaN in x. */
GM_VECTOR gm_vfN gm_vm_clamp_fN(gm_vfN x, gm_vm_realN low, gm_vm_realN high)
{
    return gm_vm_at_least_fN(gm_vm_at_most_fN(x, GM_VM_OF_fN(high)), GM_VM_OF_fN(low));
}
