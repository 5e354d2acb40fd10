/*
 * The chip's links: one to each other device of its server, and one port on the network.
 *
 * A link carries one message at a time in each direction, in the order in which they come. Both
 * ends of the network port are shared by all peers. Messages go around L2 and share HBM with
 * kernels. Switches, packets and retries are not modelled; the payload rates stand for them.
 */
#ifndef DEVICES_SOC_LINKS_H
#define DEVICES_SOC_LINKS_H

#include "devices/soc/memory.h"

namespace soc
{

class Links : public Initiator
{
public:
    Links(const sc_core::sc_module_name &name, const profile_values &values, Memory &memory,
          uint64_t memory_base);

    // Stamps the exchange's sends, and gives when the last has left and HBM has done its part.
    Tick send(const dev_exchange &exchange);

    // Takes in its receives, which have all arrived, and gives when they are in memory.
    Tick receive(const dev_exchange &exchange);

private:
    Tick access(tlm::tlm_command command, const dev_message &message);

    const profile_values &values_;
    Clock clock_;
    uint64_t memory_base_;
    std::array<Server, DEV_MAX_LINKS> to_peers_;
    Server to_network_, from_network_;
    std::vector<const dev_message *> arrivals_;
};

} // namespace soc

#endif
