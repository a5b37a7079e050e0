// Plots errors against iterations as SVG, on a logarithmic scale.
#pragma once
#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

struct Curve {
  std::string name;
  std::vector<double> errors;
};

inline void plot(const std::string &path, const std::vector<Curve> &curves) {
  constexpr int Left = 70, Right = 620, Top = 40, Bottom = 320, Highest = 4, Lowest = -12;
  constexpr const char *Colours[] = {"#2f7fe0", "#d4691e", "#26976b"};
  size_t longest = 0;
  for (const Curve &curve : curves)
    longest = std::max(longest, curve.errors.size() - 1);
  const size_t tick = 10 * (longest / 100 + 1), last = (longest / tick + 1) * tick;
  const auto x = [&](double iteration) { return Left + (Right - Left) * iteration / last; };
  const auto y = [](double exponent) {
    return Top + (Bottom - Top) * std::clamp((Highest - exponent) / (Highest - Lowest), 0.0, 1.0);
  };

  std::ofstream svg(path);
  svg.precision(4);
  const auto text = [&](double x, double y, const char *anchor, const std::string &words,
                        const char *colour = "#767e88") {
    svg << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "' fill='" << colour
        << "'>" << words << "</text>\n";
  };
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='370' viewBox='0 0 640 370' "
         "role='img' font-family='sans-serif' font-size='13'>\n<title>Convergence</title>\n";
  text(Left, Top - 16, "start", "Error: the larger of primal and dual infeasibility");
  text(x(last / 2.0), Bottom + 40, "middle", "Iteration");
  for (int exponent = Lowest; exponent <= Highest; exponent += 4) {
    svg << "<path d='M" << Left << ' ' << y(exponent) << 'H' << Right
        << "' stroke='#767e88' opacity='0.25'/>\n";
    text(Left - 8, y(exponent) + 4, "end", exponent ? "1e" + std::to_string(exponent) : "1");
  }
  for (size_t iteration = 0; iteration <= last; iteration += tick)
    text(x(iteration), Bottom + 20, "middle", std::to_string(iteration));
  for (size_t k = 0; k < curves.size(); ++k) {
    const char *colour = Colours[k % std::size(Colours)];
    text(Right, Top + 22 + 18 * k, "end", curves[k].name, colour);
    svg << "<polyline fill='none' stroke-width='2' stroke-linejoin='round' stroke='" << colour
        << "' points='";
    for (size_t i = 0; i < curves[k].errors.size(); ++i)
      svg << x(i) << ',' << y(std::log10(curves[k].errors[i])) << ' ';
    svg << "'/>\n";
  }
  if (!(svg << "</svg>\n" << std::flush))
    throw std::runtime_error("can't write " + path);
}
