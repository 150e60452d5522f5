version: 1
foreign:
  - cpp: __global__ void vecadd(const float *a, const float *b, float *c, int n)
    rust: vecadd(&a[..n], &b[..n], &mut c[..n])
    compiler: cuda-oxide
  - cpp: void scale<float>(float *x, float factor, int n)
    rust: scale(factor, &mut x[..n])
  - cpp: using T = double; template <typename T> __global__ void scale<double>(T *x, T factor, int n)
    rust: scale(factor, &mut x[..n])
    name: scale_f64
  - cpp: |
      struct Grid {
          int nx, ny;
          float weight; // of both cells
      };
      void heat::smooth(Grid g, const float *in, float *out)
    rust: smooth(&in[..g.nx * g.ny], &mut out[..g.nx, g.ny], g.nx, g)
  - cpp: |
      struct Particles { double *x; const double *v; int count; };
      void drift(int step, Particles p, float dt, bool backwards)
    rust: map(Captures(backwards, &p.v[..p.count], dt as f64), &mut p.x[..p.count])
    name: drift
  - cpp: void halves(float *uv, int n)
    rust: subtract(&mut uv[n..2 * n], &uv[..n])
  - cpp: void gather(float *out, const int *index, const float *table, const float *bias, size_t n)
    rust: gather(&index[..n], &table[..], Option(&bias[..n]), &mut out[..n])
