#include "ops/incomplete/largest.h"

#include <string.h>

/* Hoare's selection: afterwards nothing before that rank is smaller, and nothing after it larger.
 */
static void select_falling(double *sizes, int32_t count, int32_t rank)
{
    for (int32_t low = 0, high = count - 1; low < high;) {
        const double middle = sizes[rank];
        int32_t left = low, right = high;
        while (left <= right) {
            while (sizes[left] > middle) left++;
            while (sizes[right] < middle) right--;
            if (left > right) break;
            const double size = sizes[left];
            sizes[left++] = sizes[right];
            sizes[right--] = size;
        }
        if (right < rank) low = left;
        if (rank < left) high = right;
    }
}

void clear_all_but_largest(double *sizes, int32_t count, int32_t kept)
{
    double *selected = memcpy(sizes + count, sizes, (size_t)count * sizeof *sizes);
    select_falling(selected, count, kept);
    const double first_left_out = selected[kept];
    int32_t equals = 0;
    for (int32_t at = 0; at < kept; at++) equals += selected[at] == first_left_out;
    for (int32_t at = 0; at < count; at++)
        if (sizes[at] < first_left_out || (sizes[at] == first_left_out && equals-- <= 0))
            sizes[at] = 0;
}
