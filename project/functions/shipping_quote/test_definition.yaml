tests:
  two_kilos_to_france:
    parameters: {country: FR, grams: 1200}
    expected_output: {euros: 9.0, days: 2}
