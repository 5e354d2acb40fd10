/*
 * The chip's time base. SystemC's unit of time stands for one tick, a thousandth of a core cycle,
 * so a nanosecond is clock_mhz ticks. Cycles and nanoseconds are then both exact, and equal
 * launches take equal times wherever they fall. The horizon is 29 days at 1800 MHz.
 */
#ifndef DEVICES_SOC_CLOCK_H
#define DEVICES_SOC_CLOCK_H

#include <algorithm>

#include "devices/profiles/profile.h"
#include "isa/base/shape.h"

namespace soc
{

using Tick = int64_t;
constexpr Tick ticks_per_cycle = 1000;
constexpr Tick horizon = INT64_C(1) << 62; // times stop here instead of wrapping
constexpr Tick never = INT64_MAX;

// a * b / c for a, b >= 0 and c > 0, kept small enough to be added to any time.
inline int64_t scale(int64_t a, int64_t b, int64_t c)
{
    constexpr int64_t most = horizon / 16;
    int64_t product;
    if (!__builtin_mul_overflow(a, b, &product))
        return std::min(product / c, most);
    return static_cast<int64_t>(std::min<__int128>(static_cast<__int128>(a) * b / c, most));
}

// Rates and shares are DECIMAL keys of the profile.
class Clock
{
public:
    explicit Clock(int64_t mhz) : mhz_(mhz)
    {
    }

    Tick from_ns(int64_t ns) const
    {
        Tick ticks;
        return __builtin_mul_overflow(std::max<int64_t>(ns, 0), mhz_, &ticks)
                   ? horizon
                   : std::min(ticks, horizon);
    }
    int64_t to_ns(Tick ticks) const
    {
        return ceil_div(ticks, mhz_);
    }
    Tick next_whole_ns(Tick ticks) const
    {
        return round_up(std::min(ticks, horizon), mhz_);
    }

    // A gigabyte a second is one a nanosecond.
    Tick at_per_ns(int64_t amount, int64_t rate) const
    {
        return scale(amount, mhz_ * PROFILE_DECIMAL_ONE, rate);
    }
    static Tick at_per_cycle(int64_t amount, int64_t rate)
    {
        return scale(amount, ticks_per_cycle * PROFILE_DECIMAL_ONE, rate);
    }

private:
    int64_t mhz_;
};

// A resource that serves one request at a time, in the order in which they come.
class Server
{
public:
    // Gives when the request has been served.
    Tick serve(Tick now, Tick duration)
    {
        free_ = std::min(std::max(free_, now) + duration, horizon);
        return free_;
    }
    Tick free() const
    {
        return free_;
    }

private:
    Tick free_ = 0;
};

} // namespace soc

#endif
