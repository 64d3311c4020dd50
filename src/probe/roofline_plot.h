// A roofline as an SVG picture.
#pragma once

#include "base/text.h"

#include <forge/roofline.h>

// Both of the roof's peaks must be known. The work is marked on it if it has both amounts.
Bytes roofline_plot(const char *title, ForgeRoofline roof, double operations, double bytes);
