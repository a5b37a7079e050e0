// Each fault is reported, with the calls from its request down to it.
//
// RUN: %refuse %s
double __autodiff(void *, ...);
double vendor_drag(double speed);
double vendor_lift(double speed);

// CHECK: :[[@LINE+2]]:{{.*}}error: {{.*}}active data is passed to 'vendor_drag'
// CHECK-NEXT: note: in 'drag' at {{.*}}:[[@LINE+1]]:
static double drag(double speed) { return vendor_drag(speed); }
// CHECK-NEXT: note: called from 'thrust' at {{.*}}:[[@LINE+1]]:
static double thrust(double speed) { return 2 * drag(speed); }
// CHECK-NEXT: note: requested in 'thrust_slope' at {{.*}}:[[@LINE+1]]:
double thrust_slope(double speed) { return __autodiff((void *)thrust, speed); }

// CHECK: :[[@LINE+2]]:{{.*}}error: {{.*}}active data is passed to 'vendor_lift'
// CHECK-NEXT: note: in 'lift' at {{.*}}:[[@LINE+1]]:
static double lift(double speed) { return vendor_lift(speed); }
// CHECK-NEXT: note: requested in 'lift_slope' at {{.*}}:[[@LINE+1]]:
double lift_slope(double speed) { return __autodiff((void *)lift, speed); }
