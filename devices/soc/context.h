/*
 * SystemC inside a library. Each device has a simulation context of its own.
 *
 * SystemC finds the current context through a global, and its allocators are not thread-safe, so
 * one lock guards every use of it. All processes are SC_METHODs, which run on the caller's stack.
 * A process can therefore step Outside in mid-run and leave SystemC to other devices' threads,
 * which it does for the values pass and for the driver's callbacks.
 */
#ifndef DEVICES_SOC_CONTEXT_H
#define DEVICES_SOC_CONTEXT_H

// SystemC has a method with the name of our macro.
#pragma push_macro("set_error")
#undef set_error
#include <systemc>
#include <tlm>
#pragma pop_macro("set_error")

#include "devices/soc/clock.h"

namespace soc
{

// Holds the lock and makes a context current. Given none, it makes one.
class Inside
{
public:
    explicit Inside(sc_core::sc_simcontext *&context);
    ~Inside();
    Inside(const Inside &) = delete;
    Inside &operator=(const Inside &) = delete;
};

// Within an Inside: gives the lock up for a while. Nothing of SystemC may be used meanwhile.
class Outside
{
public:
    Outside();
    ~Outside();
    Outside(const Outside &) = delete;
    Outside &operator=(const Outside &) = delete;

private:
    sc_core::sc_simcontext *context_;
};

inline Tick to_ticks(const sc_core::sc_time &time)
{
    return static_cast<Tick>(time.value());
}

inline sc_core::sc_time to_time(Tick ticks)
{
    return sc_core::sc_time::from_value(static_cast<sc_dt::uint64>(ticks));
}

class Module : public sc_core::sc_module
{
public:
    Tick now() const
    {
        return to_ticks(simcontext()->time_stamp());
    }

protected:
    explicit Module(const sc_core::sc_module_name &name) : sc_module(name)
    {
    }

    // The earlier of two notifications wins, as ever in SystemC.
    void notify_at(sc_core::sc_event &event, Tick time) const
    {
        event.notify(to_time(std::max<Tick>(0, time - now())));
    }
};

} // namespace soc

#endif
