//@ gm_vm_long_log_fN
/* Powers and roots. */

/* A logarithm with some ten more bits than its type has. */
GM_VECTOR gm_vm_sum_fN gm_vm_long_log_fN(gm_vm_factors_fN x)
{
    /* With u = f / (1 + f / 2), ln(1 + f) = u + u^3 / 12 + u^5 P(u^2), for |u| up to 0.344. */
#if N == 32
    static const float c[] = {0.012500048F, 0.002230242F, 0.00045741F};
#else
    static const double c[] = {0.012500000000000707,  0.0022321428570388326, 0.00043402778360091985,
                               8.877824378780075e-05, 1.87826650303412e-05,  4.045646074112976e-06,
                               1.0068326143952158e-06};
#endif
    const gm_vfN one = GM_VM_OF_fN(1), twelfth = GM_VM_OF_fN(1.0 / 12);
    const gm_vfN twelfth_low = GM_VM_OF_fN(GM_VM_PICK_fN(-0x1p-25, 0x1p-54) / 12);
    const gm_vfN half = 0.5F * x.f, inverse = 1 / gm_vm_mad_fN(x.f, GM_VM_OF_fN(0.5), one);
    const gm_vfN u = x.f * inverse, u_low = gm_vm_residual_fN(-u, half, x.f - u) * inverse;
    const gm_vfN z = u * u, cube = z * u;
    const gm_vfN cube_low =
        gm_vm_mad_fN(gm_vm_residual_fN(u, u, -z), u, gm_vm_residual_fN(z, u, -cube));

    const gm_vfN head = gm_vm_mad_fN(cube, twelfth, u);
    const gm_vfN high = gm_vm_mad_fN(x.e, GM_VM_LN2_HIGH_fN, head);
    const gm_vfN series = gm_vm_mad_fN(z, GM_VM_POLYNOMIAL_fN(z, c), twelfth_low);
    const gm_vfN slope = gm_vm_mad_fN(z, GM_VM_OF_fN(0.25), one);
    const gm_vfN left_by_terms =
        gm_vm_mad_fN(cube_low, twelfth, gm_vm_mad_fN(u_low, slope, x.e * GM_VM_LN2_LOW_fN));
    const gm_vfN left_by_head =
        gm_vm_mad_fN(cube, series, gm_vm_residual_fN(cube, twelfth, u - head));
    const gm_vfN left_by_high = gm_vm_mad_fN(x.e, GM_VM_LN2_HIGH_fN, -high) + head;
    return (gm_vm_sum_fN){high, (left_by_terms + left_by_head) + left_by_high};
}

//@ gm_vpow_fN
/* x^y, given e^(y ln |x|). */
GM_VM_LONG gm_vfN gm_vm_signed_pow_fN(gm_vfN x, gm_vfN y, gm_vfN size)
{
    const gm_viN is_whole = gm_vrint_fN(y) == y;
    const gm_viN is_one = (y == 0) | (x == 1) | ((x == -1) & is_whole);
    const gm_vfN result = gm_vm_flip_fN(gm_vm_select_fN(is_one, GM_VM_OF_fN(1), size),
                                        (gm_vuN)x & (gm_vuN)(is_whole & gm_vm_is_odd_fN(y)));
    return gm_vm_nan_where_fN((x < 0) & (x > -GM_VM_INFINITY) & ~is_whole, result);
}

/* The error of y ln x counts in full, and it may be in the hundreds: hence the long logarithm. */
GM_VECTOR gm_vm_sum_fN gm_vm_log_of_pow_fN(gm_vfN x, gm_vfN y)
{
    const gm_vm_sum_fN ln = gm_vm_long_log_fN(gm_vm_split_log_fN(gm_vfabs_fN(x)));
    const gm_vfN high = y * ln.high;
    return (gm_vm_sum_fN){high, gm_vm_mad_fN(y, ln.low, gm_vm_residual_fN(y, ln.high, -high))};
}

GM_VECTOR gm_vfN gm_vm_pow_from_log_fN(gm_vfN x, gm_vfN y, gm_vm_sum_fN ln)
{
    const gm_vfN size = gm_vm_join_exp_fN(gm_vm_split_long_exp_fN(ln.high, ln.low), ln.high);
    if (GM_VM_LIKELY(gm_vm_all_fN((x > 0) & (size >= 0)))) return size;
    return gm_vm_signed_pow_fN(x, y, size);
}

GM_VM_SHORT gm_vfN gm_vpow_fN(gm_vfN x, gm_vfN y)
{
    return gm_vm_pow_from_log_fN(x, y, gm_vm_log_of_pow_fN(x, y));
}

//@ gm_vcbrt_fN
GM_VECTOR gm_vfN gm_vm_normal_cbrt_fN(gm_vfN x)
{
    /* The cube root of 1 + f, to five digits; and that of 2^k, for k of -1, 0 and 1. */
    static const gm_vm_realN c[] = {1.0000051F, 0.33322448F, -0.11160542F, 0.065659285F,
                                    -0.037235253F};
    static const gm_vm_realN of_two[] = {1, 0.23311026F, 0.026810788F};
    const gm_vfN size = gm_vfabs_fN(x);
    const gm_vm_factors_fN split = gm_vm_split_normal_fN(size);
    const gm_vm_whole_fN third = gm_vm_nearest_fN(split.e, 1.0 / 3);
    const gm_vfN k = gm_vm_mad_fN(third.value, GM_VM_OF_fN(-3), split.e);
    const gm_vuN scale = third.bits << GM_VM_DIGITS_fN;
    const gm_vfN cube = (gm_vfN)((gm_vuN)size - scale - (scale + scale));
    const gm_vfN rough = GM_VM_POLYNOMIAL_fN(split.f, c) * GM_VM_POLYNOMIAL_fN(k, of_two);

    /* The root is rough / (1 - t)^(1/3), and this is the series. */
    static const gm_vm_realN series[] = {(gm_vm_realN)(1.0 / 3), (gm_vm_realN)(2.0 / 9),
                                         (gm_vm_realN)(14.0 / 81)};
    const gm_vfN t = gm_vm_residual_fN(rough * -rough, rough, cube) * (1 / cube);
    const gm_vfN root =
        gm_vm_mad_fN(rough * gm_vm_polynomial_fN(t, series, GM_VM_PICK_fN(1, 3)), t, rough);
    return gm_vm_flip_fN((gm_vfN)((gm_vuN)root + scale), (gm_vuN)x);
}

GM_VM_LONG gm_vfN gm_vcbrt_fN(gm_vfN x)
{
    const gm_vfN size = gm_vfabs_fN(x);
    const gm_viN is_large = size >= GM_VM_PICK_fN(0x1p-126F, 0x1p-1022),
                 is_finite = size < GM_VM_INFINITY;
    if (GM_VM_LIKELY(gm_vm_all_fN(is_large & is_finite))) return gm_vm_normal_cbrt_fN(x);
    const gm_vfN root = gm_vm_normal_cbrt_fN(gm_vm_select_fN(is_large, x, x * 0x1p60F));
    return gm_vm_select_fN((size > 0) & is_finite, gm_vm_select_fN(is_large, root, root * 0x1p-20F),
                           x);
}

//@ gm_vhypot_fN
/* For a >= b, and a sum of squares well within range. A step of Newton's method makes up for what
 * the squares and their sum lost. */
GM_VECTOR gm_vfN gm_vm_modest_hypot_fN(gm_vfN a, gm_vfN b)
{
    const gm_vfN aa = a * a, bb = b * b, sum = aa + bb, root = gm_vsqrt_fN(sum);
    const gm_vfN lost = (aa - sum + bb) + gm_vm_residual_fN(a, a, -aa) +
                        gm_vm_residual_fN(b, b, -bb) + gm_vm_residual_fN(-root, root, sum);
    return root + lost / (root + root);
}

GM_VM_LONG gm_vfN gm_vhypot_fN(gm_vfN x, gm_vfN y)
{
    x = gm_vfabs_fN(x), y = gm_vfabs_fN(y);
    const gm_vfN larger = gm_vm_select_fN(x < y, y, x), smaller = gm_vm_select_fN(x < y, x, y);
    if (GM_VM_LIKELY(gm_vm_all_fN((larger > 0x1p-20F) & (larger < 0x1p60F))))
        return gm_vm_modest_hypot_fN(larger, smaller);

    /* Scaled so that the larger is from 2 to 4, or less if it was subnormal. */
    const gm_vuN infinity = (gm_vuN)GM_VM_OF_fN(GM_VM_INFINITY);
    const gm_vfN least = GM_VM_OF_fN(GM_VM_PICK_fN(0x1p-125, 0x1p-1021));
    const gm_vuN exponent = (gm_vuN)gm_vm_select_fN(larger < least, least, larger) & infinity;
    const gm_vfN scale = (gm_vfN)(exponent ^ infinity);
    const gm_vfN length = gm_vm_only_fN(larger + smaller != 0,
                                        gm_vm_modest_hypot_fN(larger * scale, smaller * scale));
    return gm_vm_select_fN((x == GM_VM_INFINITY) | (y == GM_VM_INFINITY), (gm_vfN)infinity,
                           length * (0.5F * (gm_vfN)exponent));
}
