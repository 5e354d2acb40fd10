#include "devices/soc/links.h"

namespace soc
{

Links::Links(const sc_core::sc_module_name &name, const profile_values &values, Memory &memory,
             uint64_t memory_base)
    : Initiator(name, memory), values_(values), clock_(values.clock_mhz), memory_base_(memory_base)
{
    transfer_.cached = false;
}

Tick Links::access(tlm::tlm_command command, const dev_message &message)
{
    if (!message.bytes)
        return now();
    transfer_.range = {
        message.address - memory_base_, static_cast<int64_t>(message.bytes), 1, 0, 1, 0};
    return now() + transport(command);
}

Tick Links::send(const dev_exchange &exchange)
{
    Tick issued = now() + clock_.from_ns(exchange.setup_ns), done = issued;
    for (size_t i = 0; i < exchange.send_count; i++) {
        dev_message &message = exchange.sends[i];
        bool far = message.link == DEV_NETWORK;
        Server &link = far ? to_network_ : to_peers_[message.link % DEV_MAX_LINKS];
        Tick busy = clock_.at_per_ns(static_cast<int64_t>(message.bytes),
                                     far ? values_.network_gb_per_s : values_.link_gb_per_s);
        issued += clock_.from_ns(values_.message_start_ns);
        Tick left = std::max(link.serve(issued, busy), access(tlm::TLM_READ_COMMAND, message));
        message.busy_ns = clock_.to_ns(busy);
        message.arrival_ns =
            clock_.to_ns(left) + (far ? values_.network_latency_ns : values_.link_latency_ns);
        done = std::max(done, left);
    }
    // What comes in is written while it comes, so HBM is charged for it now.
    for (size_t i = 0; i < exchange.receive_count; i++)
        done = std::max(done, access(tlm::TLM_WRITE_COMMAND, exchange.receives[i]));
    return done;
}

// The port is charged from when a message began to come, so that alone it costs no more.
Tick Links::receive(const dev_exchange &exchange)
{
    arrivals_.clear();
    for (size_t i = 0; i < exchange.receive_count; i++) {
        if (exchange.receives[i].link == DEV_NETWORK)
            arrivals_.push_back(&exchange.receives[i]);
    }
    auto first_byte_ns = [](const dev_message *m) { return m->arrival_ns - m->busy_ns; };
    std::stable_sort(arrivals_.begin(), arrivals_.end(),
                     [&](auto *a, auto *b) { return first_byte_ns(a) < first_byte_ns(b); });
    Tick done = now();
    for (const dev_message *message : arrivals_)
        done = std::max(done, from_network_.serve(clock_.from_ns(first_byte_ns(message)),
                                                  clock_.from_ns(message->busy_ns)));
    return done;
}

} // namespace soc
