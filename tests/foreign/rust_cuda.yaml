foreign:
  - cpp: void vecadd(const float *a, const float *b, float *c, int n)
    rust: vecadd(&a[..n], &b[..n], c[..n].as_mut_ptr())
    compiler: rust-cuda
  - cpp: void count(unsigned *bins, int bin_count, const int *index, int n)
    rust: count(&index[..n], &mut bins[..bin_count])
  - cpp: |
      struct Grid { int nx, ny; float weight; };
      void smooth(Grid g, const float *in, float *out)
    rust: smooth(Shape { g.weight, -1 as i16, [g.nx, g.ny] }, &in[..g.nx * g.ny], out)
