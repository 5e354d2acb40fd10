#include "devices/soc/context.h"

#include <pthread.h>

// libsystemc's own main() refers to it. A host program that is a SystemC model has the real one.
extern "C" __attribute__((weak, visibility("default"))) int sc_main(int, char *[])
{
    return 1;
}

namespace soc
{
namespace
{

// Neither has a destructor, so devices still work while the program exits.
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
sc_core::sc_simcontext *host_context; // what was current before, if the host uses SystemC too

void enter(sc_core::sc_simcontext *context)
{
    pthread_mutex_lock(&lock);
    host_context = sc_core::sc_curr_simcontext;
    sc_core::sc_curr_simcontext = context;
}

void leave()
{
    sc_core::sc_curr_simcontext = host_context;
    pthread_mutex_unlock(&lock);
}

} // namespace

Inside::Inside(sc_core::sc_simcontext *&context)
{
    enter(context);
    try {
        if (!context)
            sc_core::sc_curr_simcontext = context = new sc_core::sc_simcontext;
    } catch (...) {
        leave();
        throw;
    }
}

Inside::~Inside()
{
    leave();
}

Outside::Outside() : context_(sc_core::sc_curr_simcontext)
{
    leave();
}

Outside::~Outside()
{
    enter(context_);
}

} // namespace soc
