#include "numeric/noise.h"

double ferry_noise_share(const ferry_noise_level *noise)
{
    return noise->worst ? noise->worst / noise->largest : 0;
}

ferry_noise_outcome ferry_noise_weigh(const ferry_noise_level *noise, bool smooth, double worst,
                                      double cap)
{
    if (noise->wild) {
        return FERRY_NOISE_UNDECIDABLE;
    }
    if (!noise->varies || !smooth || !(worst <= FERRY_NOISE_MARGIN * noise->worst)) {
        return FERRY_NOISE_BEYOND;
    }
    return ferry_noise_share(noise) <= cap ? FERRY_NOISE_WITHIN : FERRY_NOISE_UNDECIDABLE;
}
