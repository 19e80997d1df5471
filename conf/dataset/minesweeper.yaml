name: minesweeper
