name: celegans
