// The packets of one rank, on its GPU.
#ifndef SLAB_TRANSPORT_H
#define SLAB_TRANSPORT_H

struct Medium {
    float thickness;  // in mean free paths
    float albedo;     // the chance that a collision scatters
    float anisotropy; // Henyey and Greenstein's g
};

// Sums of weights.
struct Tally {
    double reflected, transmitted, inside;
};

class Packets
{
  public:
    // Packet i has the stream of random numbers `first + i`.
    Packets(int first, int count, unsigned long long seed);
    ~Packets();
    Packets(const Packets &) = delete;
    Packets &operator=(const Packets &) = delete;

    // Follows each packet through so many collisions, and tells where the weight has gone.
    Tally advance(Medium medium, int collisions);

  private:
    struct Arrays;
    int count;
    Arrays *on_gpu;
};

#endif
