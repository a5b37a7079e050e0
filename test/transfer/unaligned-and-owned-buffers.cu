// Copies of doubles that are unaligned, packed or copied onto themselves, in buffers that a class
// or a struct on the device owns.
//
// RUN: %check %s
#include "check.cuh"

template <class T> struct Buffer {
  T *data;
  explicit Buffer(size_t count) { check::require(cudaMalloc(&data, count * sizeof(T))); }
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }
};

void after_header(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  const Buffer<char> message(sizeof n + bytes);
  cudaMemcpy(message.data, &n, sizeof n, cudaMemcpyHostToDevice);
  cudaMemcpy(message.data + sizeof n, x, bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(y, message.data + sizeof n, bytes, cudaMemcpyDeviceToHost);
  y[0] *= y[1];
}

struct __attribute__((packed)) Record {
  int weight;
  double value;
};

void packed_records(const double *x, double *y, int n) {
  Record sent[4], received[4];
  for (int i = 0; i < 4; ++i)
    sent[i] = {i, x[i]};
  const Buffer<Record> records(4);
  cudaMemcpy(records.data, sent, sizeof sent, cudaMemcpyHostToDevice);
  cudaMemcpy(received, records.data, sizeof sent, cudaMemcpyDeviceToHost);
  for (int i = 0; i < 4; ++i)
    y[i] = received[i].value * received[i].value * received[i].weight;
}

void onto_itself(const double *x, double *y, int n) {
  const size_t bytes = n * sizeof(double);
  const Buffer<double> buffer(n);
  cudaMemcpy(buffer.data, x, bytes, cudaMemcpyDefault);
  cudaMemcpy(buffer.data, buffer.data, bytes, cudaMemcpyDefault);
  cudaMemcpy(y, buffer.data, bytes, cudaMemcpyDefault);
  y[0] *= y[1];
}

struct View {
  int count;
  double *values;
  float scale;
};

void pointer_in_struct(const double *x, double *y, int n) {
  const Buffer<double> values(n);
  const Buffer<View> view(1);
  View sent{n, values.data, 2}, received;
  cudaMemcpy(values.data, x, n * sizeof(double), cudaMemcpyHostToDevice);
  cudaMemcpy(view.data, &sent, sizeof sent, cudaMemcpyHostToDevice);
  cudaMemcpy(&received, view.data, sizeof sent, cudaMemcpyDeviceToHost);
  cudaMemcpy(y, received.values, received.count * sizeof(double), cudaMemcpyDeviceToHost);
  y[0] *= y[1] * received.scale;
}

int main() {
  return check_host<after_header>(8, 8, 8) || check_host<packed_records>(8, 8, 8) ||
         check_host<onto_itself>(8, 8, 8) || check_host<pointer_in_struct>(8, 8, 8);
}
